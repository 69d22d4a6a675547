"""One file to each kind of beat: it reads the beat's row into a request."""
