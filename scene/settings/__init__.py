"""What Footwork stores in a .blend. Names and enum numbers here are the file format."""
