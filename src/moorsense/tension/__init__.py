"""Line tension from motion: the estimators, one method a file, and their scores."""
