#!/usr/bin/env bash
# Odometry on a photo with known motion, and faces against OpenCV's on the dim picture.
set -euo pipefail
PYTHONPATH=examples/vision "$PYTHON" benchmarks/vision/odometry.py "$PLANISH" \
    "$SHARED"/data/photos/large/camera-512.png --object-photo "$SHARED"/data/photos/large/gravel-512.png
"$PYTHON" benchmarks/vision/faces.py "$PLANISH" "$SHARED"/data/faces/{*_default.xml,opencv.json} \
    nasa-four-dim.png
