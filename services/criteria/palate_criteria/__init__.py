"""The criteria service: restaurants ranked from multi-criteria ratings."""
