"""One model of tracks, tags and playlists, whichever program they come from."""
