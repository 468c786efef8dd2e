"""Reading sclang code and its errors, and looking up help, windows and long results."""
