"""Each analyzer gives detections for the base and the head side of a change, and names its gaps."""
