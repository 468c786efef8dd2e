"""Where sound is taken from: the page, scsynth, or an audio input."""
