"""Events that someone marked in recordings, and the files in which Audacity and Raven keep them."""
