"""What every actor stands on: supervision, mailboxes, events, child processes and storage."""
