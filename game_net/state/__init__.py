"""What a value is: its parts, copying, comparing, blending and encoding."""
