package estate

import "context"

// SamplesFolder is the one in the config folder where samples are kept.
const SamplesFolder = "samples"

// SampleRoom says where what this user sees of this company's samples is kept. It is zero if none are.
type SampleRoom struct {
	Folder, Owner string
	Bytes         int64
}

// KeepsSamples reports whether the settings have what is read kept.
func (e *Estate) KeepsSamples() bool { return e.keepsCopies() && e.cfg.StoreMB > 0 }

// SampleRoom asks Lumics who the user is, unless that is known.
func (c *Company) SampleRoom(ctx context.Context) SampleRoom {
	cfg := c.estate.cfg
	if !c.estate.KeepsSamples() {
		return SampleRoom{}
	}
	user, err := c.estate.User(ctx)
	if err != nil {
		return SampleRoom{}
	}
	return SampleRoom{cfg.ConfigDir.Path(SamplesFolder), cfg.BaseURL + " " + c.id + " " + user.ID(), int64(cfg.StoreMB) * 1e6}
}
