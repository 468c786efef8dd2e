"""What each kind of instrument can do, and which instruments the person has."""
