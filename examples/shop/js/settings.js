const settings = { pitch: 660, muted: false };
