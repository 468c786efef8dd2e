"""What has played, what plays, and what is queued."""
