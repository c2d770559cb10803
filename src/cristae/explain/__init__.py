"""Why a call was made: attributions, sequence signals and variants."""
