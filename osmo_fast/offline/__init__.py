"""The pass that sees a whole recording: cut at doubtful moments, link globally, drop ghosts, fill and smooth."""
