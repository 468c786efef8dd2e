"""The page. Its bundle, `dist`, is made when the package is built."""
