package journal

import "sync"

// Heading is the part of an entry that never changes.
type Heading struct {
	Author
	Undoes string
}

// headings holds those of each folder's entries, by id, so that each of a team's callers need not read everyone's files.
var headings = struct {
	sync.Mutex
	byFolder map[string]map[string]Heading
}{byFolder: map[string]map[string]Heading{}}

// Select is like Since for the whole journal, and gives only the changes that are wanted.
func (j Journal) Select(wanted func(Heading) bool) ([]*Entry, error) {
	ids, err := j.idsWhere(wanted)
	if err != nil {
		return nil, err
	}
	return j.readAll(ids)
}

// idsWhere includes the files that cannot be read, which may be anyone's.
func (j Journal) idsWhere(wanted func(Heading) bool) (found []string, err error) {
	headings.Lock()
	defer headings.Unlock()
	ids, err := j.ids(entrySuffix)
	kept := make(map[string]Heading, len(ids))
	for _, id := range ids {
		heading, known := headings.byFolder[j.dir][id]
		if !known {
			entry, unread := j.Read(id)
			if unread != nil {
				found = append(found, id)
				continue
			}
			heading = Heading{entry.Author, entry.Undoes}
		}
		if kept[id] = heading; wanted(heading) {
			found = append(found, id)
		}
	}
	headings.byFolder[j.dir] = kept
	return found, err
}
