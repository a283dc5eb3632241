"""Tables of any format as named columns of cells. What the columns are for is settled in `tables`."""
