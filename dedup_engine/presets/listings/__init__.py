"""Property listings: one home advertised many times, among homes that look alike."""
