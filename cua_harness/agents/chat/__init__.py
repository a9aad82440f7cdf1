"""An episode as a conversation with a model. It knows no vendor, so that every model is treated alike."""
