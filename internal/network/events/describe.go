package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// Entry is an incident as a result shows it.
type Entry struct {
	Kind  Kind      `json:"kind"`
	Start time.Time `json:"start"`
	// End is zero while it lasts.
	End time.Time `json:"end,omitzero"`
	// Within is how far the times may be off, where that is more than a poll or two.
	Within string `json:"within,omitzero"`
	Local  string `json:"local,omitzero"`
	Device string `json:"device,omitzero"`
	// Devices counts those of an incident of several.
	Devices int    `json:"devices,omitzero"`
	Item    string `json:"item,omitzero"`
	Site    string `json:"site,omitzero"`
	Detail  string `json:"detail"`
	// Planned means that it was maintenance.
	Planned bool
}

// Entry words an incident. zone may be nil, and collectorName may give "".
func (in Incident) Entry(zone *time.Location, collectorName func(id string) string) Entry {
	entry := Entry{Kind: in.Kind, Start: in.Start.Round(time.Minute), Device: in.Device.Text("name"), Item: in.Item, Site: in.Shared("location"), Detail: in.what(), Planned: in.Planned}
	if !in.Ongoing {
		entry.End = in.End.Round(time.Minute)
	}
	if in.Rough() {
		entry.Within = words.Span(in.Precision)
	}
	if zone != nil {
		entry.Local = localSpan(entry.Start, entry.End, zone)
	}
	if in.Members == nil {
		return entry
	}
	names := in.Devices(anyEvent)
	entry.Device, entry.Devices, entry.Item = words.Some(names, 3), len(names), ""
	place := "in " + entry.Site
	if collector := in.Shared("collector"); collector != "" {
		place = strings.TrimPrefix(place+" on "+cmp.Or(collectorName(collector), "collector "+collector), "in  ")
	}
	entry.Detail = strings.Join(append([]string{fmt.Sprintf("%d devices %s: %s", len(names), place, entry.Detail)}, in.besides()...), "; ")
	return entry
}

// besides counts the members that had more than the typical event.
func (in Incident) besides() (phrases []string) {
	for _, also := range []struct {
		text string
		had  func(Event) bool
	}{
		{"came back rebooted", func(e Event) bool { return e.Kind == Reboot && in.Kind != Reboot }},
		{"lost pings", func(e Event) bool { return e.Kind == Loss && in.Kind != Loss }},
		{"had links down", func(e Event) bool { return e.Kind == Link && in.Kind != Link }},
		{"have not recovered", func(e Event) bool { return e.Ongoing && !in.Ongoing }},
		{"have recovered", func(e Event) bool { return e.Kind == in.Kind && !e.Ongoing && in.Ongoing }},
		{"took longer", func(e Event) bool {
			return e.Kind == in.Kind && !e.Ongoing && !in.Ongoing && e.End.Sub(in.End) > e.Precision+LeastGap
		}},
	} {
		if names := in.Devices(also.had); len(names) > 2 {
			phrases = append(phrases, fmt.Sprintf("%d %s", len(names), also.text))
		} else if names != nil {
			phrases = append(phrases, fmt.Sprintf("%d %s (%s)", len(names), also.text, strings.Join(names, ", ")))
		}
	}
	if in.Kind == Link {
		var links []string
		for _, e := range in.Members {
			links = append(links, e.Device.Text("name")+" "+e.Item)
		}
		phrases = append(phrases, words.Some(slices.Compact(links), 4))
	}
	return phrases
}

func (in Incident) what() string {
	text := map[Kind]string{Reboot: "rebooted", Gap: "silent", Link: "down", Changed: in.Text}[in.Kind]
	switch {
	case in.Kind == Reboot || in.Kind == Changed:
		return text
	case in.Kind == Spike:
		text = fmt.Sprintf("%s up to %.0f%%", map[string]string{metrics.CPU: "CPU", metrics.Memory: "memory"}[in.Metric], in.Peak)
	case in.Kind == Loss:
		text = fmt.Sprintf("up to %.0f%% of pings lost", in.Peak)
	case in.Planned:
		text += " in maintenance"
	}
	switch length := words.Span(in.Length()); {
	case in.Repeats > 0 && in.Kind == Link:
		text = fmt.Sprintf("flapping: down %d times in %s", in.Repeats, length)
	case in.Repeats > 0:
		text += fmt.Sprintf(", %d times in %s", in.Repeats, length)
	case in.Rough() && in.Kind == Spike:
		text += " at some time in this span"
	default:
		text += " for " + length
	}
	if in.Earlier {
		text += ", since before the window"
	}
	if in.Ongoing {
		text += ", ongoing"
	}
	if in.Alias != "" && in.Members == nil {
		text += " (" + in.Alias + ")"
	}
	return text
}

func localSpan(start, end time.Time, zone *time.Location) string {
	start, text := start.In(zone), start.In(zone).Format("Mon 15:04")
	switch end = end.In(zone); {
	case end.IsZero() || end.Equal(start):
		return text
	case end.YearDay() == start.YearDay():
		return text + end.Format("-15:04")
	}
	return text + end.Format("-Mon 15:04")
}
