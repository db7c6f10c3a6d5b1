"""-preview and `Job.preview`: show what each phase makes of the first records."""
