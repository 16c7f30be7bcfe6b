"""Property listings: one home advertised many times, among many homes that look alike."""
