package console

// Host is what the console needs of the machine that it runs on.
type Host interface {
	// Open wires up a profile. It sends nothing.
	Open(name string) (*Profile, error)
}
