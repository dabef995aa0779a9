"""The smallest files that pass for their kinds."""

PNG = b"\x89PNG\r\n\x1a\n" + bytes(300)
PDF = b"%PDF-1.7\n" + bytes(300)
