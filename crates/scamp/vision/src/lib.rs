//! Odometry, warps and face detection on SCAMP-5.
