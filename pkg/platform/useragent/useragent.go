// Package useragent tells people from robots by their User-Agent header, and
// names a person's device, browser and system from fixed vocabularies.
package useragent

// maxAgentBytes is how much of an agent is read. The longest in-app agents have said what they are by then.
const maxAgentBytes = 512

// Profile is what an agent says of a visitor. A robot's device, browser and
// system are all Other: whatever it claims of them is a disguise.
type Profile struct {
	Robot   bool
	Device  Device
	Browser Browser
	System  System
}

// Classify returns the profile of any text, in a time that follows its length alone.
func Classify(agent string) Profile {
	r := scan(agent)
	if r.isRobot() {
		return Profile{Robot: true, Device: Other, Browser: Other, System: Other}
	}
	system := r.system()
	return Profile{Device: r.device(system), Browser: r.browser(system), System: system}
}
