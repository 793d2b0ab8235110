package useragent

// isRobot needs no list of crawlers: robots mostly say what they do, and those
// that don't seldom have the shape of a browser's agent. In doubt it answers no,
// since a person taken for a robot is the worse mistake.
func (r reading) isRobot() bool {
	switch {
	case r.has(botWord | declaration):
		return true
	case r.isWebView() && !r.has(compatible):
		return false
	case r.has(job | contact):
		return true
	}
	return !r.hasBrowserShape()
}

// isWebView knows Android's mark, and the build number with no Safari of iOS.
func (r reading) isWebView() bool {
	return r.has(androidWebView) || r.has(buildNumber) && !r.has(safariWord)
}

func (r reading) hasBrowserShape() bool {
	switch {
	case r.rest&addedName != 0:
		return false
	case r.details&(platform|olderBrowser) != 0:
		return true
	case r.details&compatible != 0:
		return false
	case r.has(mozillaStart) && r.details&semicolon != 0:
		return true // A platform that isn't listed.
	}
	return r.has(personalMark | browserStart)
}
