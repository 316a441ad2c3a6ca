"""`review --commits` tells a reviewer what was asked for, what was tested and what is left in some commits."""
