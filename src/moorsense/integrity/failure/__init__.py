"""Line failure from motion alone. docs/line-failure.md gives the method."""
