from cristae.cli import main

main()
