"""Where a library comes from: Lexicon, or a file of Rekordbox, Engine DJ or Traktor."""
