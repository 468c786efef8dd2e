"""SuperCollider, through a bridge class inside sclang."""
