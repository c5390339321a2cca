package problems

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// Episode is a sighting that is remembered.
type Episode struct {
	Sighting
	// Problem is the id of what it is a part of.
	Problem string
	// own is the id that a problem takes if this episode begins it or leaves another. It also finds the episode ever after.
	own string
	// row is 0 until it is stored, and rises with each that is.
	row     int64
	changed bool
}

// Look is what one answer found.
type Look struct {
	// At is the end of its window.
	At time.Time
	// Incidents have first the sighting that stands for each.
	Incidents [][]Sighting
	// Sees reports whether the look would have shown a trouble.
	Sees func(Sighting) bool
}

// matching works out the ids of a look's incidents, and what there is to remember of it.
type matching struct {
	Look
	// known has the oldest first.
	known []*Episode
	// taken reports whether an id has ever been given.
	taken  func(id string) bool
	minted map[string]bool
	// held has, by incident, the episodes that its sightings are of. lent has those of which it sees only the beginning.
	held, lent [][]*Episode
}

// identify gives each incident an id, and brings known up to date.
func (m *matching) identify() (ids []string) {
	m.minted, m.held, m.lent = map[string]bool{}, make([][]*Episode, len(m.Incidents)), make([][]*Episode, len(m.Incidents))
	stored := slices.Clone(m.known)
	found := m.pair()
	for _, e := range stored {
		if !found[e] && e.Open && m.At.After(e.Seen) && m.Sees(e.Sighting) {
			e.Open, e.Vague, e.Seen, e.changed = false, true, m.At, true
		}
	}
	// An incident takes the id that most of its episodes have. Of several that want one, that with most such episodes keeps it.
	ids, votes, keeper := make([]string, len(m.Incidents)), make([]int, len(m.Incidents)), map[string]int{}
	for i := range m.Incidents {
		ids[i], votes[i] = commonest(slices.Concat(m.held[i], m.lent[i]))
		if other, wanted := keeper[ids[i]]; !wanted || votes[i] > votes[other] {
			keeper[ids[i]] = i
		}
	}
	for i, held := range m.held {
		if ids[i] == "" || keeper[ids[i]] != i && len(held) > 0 && m.seesAllOf(ids[i], stored) {
			if _, inUse := keeper[held[0].own]; inUse {
				held[0].own, held[0].changed = m.mint(held[0].Sighting), true
			}
			ids[i] = held[0].own
		}
		for _, e := range held {
			e.Problem, e.changed = ids[i], e.changed || e.Problem != ids[i]
		}
	}
	return ids
}

// pair gives each known episode to the sighting that shares most time with it, and makes a new one for each that gets none.
// It returns those that were sighted.
func (m *matching) pair() (found map[*Episode]bool) {
	known, sighted := map[rules.Key][]*Episode{}, map[rules.Key][]*Sighting{}
	for _, e := range m.known {
		known[e.Key] = append(known[e.Key], e)
	}
	for _, incident := range m.Incidents {
		for i, s := range incident {
			sighted[s.Key] = append(sighted[s.Key], &incident[i])
		}
	}
	found, of := map[*Episode]bool{}, map[*Sighting][]*Episode{}
	for _, e := range m.known {
		if all := sighted[e.Key]; all != nil {
			if best := slices.MaxFunc(all, func(a, b *Sighting) int { return cmp.Compare(e.overlap(*a), e.overlap(*b)) }); e.overlap(*best) > 0 {
				of[best], found[e] = append(of[best], e), true
			}
		}
	}
	for i, incident := range m.Incidents {
		for j, s := range incident {
			// A window that ends within an episode may show it in other pieces, and in other company, than a later one did.
			at := slices.IndexFunc(known[s.Key], func(e *Episode) bool {
				return e.overlap(s) > 0 && s.Seen.Before(when.Earlier(e.Seen, e.To.Add(rules.ReturnsWithin)))
			})
			episodes := of[&incident[j]]
			switch {
			case at >= 0:
				m.lent[i] = append(m.lent[i], known[s.Key][at])
				continue
			case episodes == nil:
				episodes = []*Episode{{Sighting: s, own: m.mint(s), changed: true}}
				m.known = append(m.known, episodes[0])
			default:
				episodes[0].update(s)
				for _, joined := range episodes[1:] {
					joined.Open, joined.changed = false, joined.Open
				}
			}
			m.held[i] = append(m.held[i], episodes...)
		}
	}
	return found
}

// update keeps a start that the sighting did not reach back to.
func (e *Episode) update(s Sighting) {
	if s.Earlier && e.From.Before(s.From) {
		s.From, s.Earlier, s.Precision = e.From, e.Earlier, e.Precision
	}
	e.changed = e.Open || s.Open || e.Vague || !e.From.Equal(s.From) || !e.To.Equal(s.To)
	e.Sighting = s
}

// commonest gives the id that most of some episodes have, or of two such that of the older, and how many have it.
func commonest(episodes []*Episode) (id string, most int) {
	counts := map[string]int{}
	for _, e := range episodes {
		if e.Problem != "" {
			counts[e.Problem]++
		}
	}
	slices.SortFunc(episodes, func(a, b *Episode) int { return cmp.Compare(a.row, b.row) })
	for _, e := range episodes {
		if counts[e.Problem] > most {
			id, most = e.Problem, counts[e.Problem]
		}
	}
	return id, most
}

// seesAllOf reports whether the look may split a problem. One that sees only some of it may lack what joins the parts.
func (m *matching) seesAllOf(id string, stored []*Episode) bool {
	return !slices.ContainsFunc(stored, func(e *Episode) bool { return e.Problem == id && !m.Sees(e.Sighting) })
}

// shortID is a letter and so many more that rest on some content. None is easily mistaken for another.
func shortID(letter string, length int, content []byte) string {
	sum := sha256.Sum256(content)
	return letter + base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").EncodeToString(sum[:])[:length]
}

// mint rests an id on the day, so that two people who see one problem mostly get the same, and so does one whose file cannot be kept.
func (m *matching) mint(s Sighting) string {
	for try := 0; ; try++ {
		id := shortID("p", 6, fmt.Appendln(nil, s.Key, s.From.UTC().Format(time.DateOnly), try))
		if !m.minted[id] && !m.taken(id) {
			m.minted[id] = true
			return id
		}
	}
}

// SpanOf is from the first start of some episodes to their last end. It reports whether any of them lasts.
func SpanOf(episodes []*Episode) (span when.Window, open bool) {
	for _, e := range episodes {
		if span, open = span.Joined(e.Window), open || e.Open; e.Vague {
			span.To = when.Later(span.To, e.Seen)
		}
	}
	return span, open
}
