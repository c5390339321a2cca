package pace

import "time"

// passShare is the part of a day's bytes that passes plan on. The rest is for what calls leave unread.
const passShare = 0.6

// pass is the last reading of one tenant's usual questions, which may have taken several spells.
type pass struct {
	// At is when its last spell ended.
	At       time.Time `json:"at"`
	Bytes    int64     `json:"bytes"`
	Finished bool      `json:"finished"`
}

// NextPass gives when a tenant's next pass is due: at once if the last is unfinished, and else
// from an hour to a day after it, so that the passes of all tenants keep to their share.
func (p *Pacer) NextPass(tenant string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.ledger.Passes[tenant]
	if !last.Finished || p.limits.Lifted {
		return time.Time{}
	}
	var round float64
	for _, each := range p.ledger.Passes {
		round += float64(each.Bytes)
	}
	days := min(round/(passShare*float64(max(p.limits.DayBytes, 1))), 1)
	return last.At.Add(max(time.Hour, time.Duration(days*float64(day))))
}

// LastPass gives when a tenant was last read for, or the zero time.
func (p *Pacer) LastPass(tenant string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ledger.Passes[tenant].At
}

// NotePass takes what was read since the last as a tenant's pass, or a part of it. A lifted one has no size, since it is not like the next.
func (p *Pacer) NotePass(tenant string, finished bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	this := pass{At: p.limits.Now(), Finished: finished}
	if !p.limits.Lifted {
		this.Bytes, p.noted = p.bytes-p.noted, p.bytes
		if last := p.ledger.Passes[tenant]; !last.Finished {
			this.Bytes += last.Bytes
		}
	}
	p.ledger.Passes[tenant] = this
}
