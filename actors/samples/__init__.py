"""Every sound file that the page plays: the built-in kit, the download cache and the person's folders."""
