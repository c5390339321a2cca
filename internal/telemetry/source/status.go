package source

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// knownStates are state numbers that MIBs define, for tenants whose devices have not shown them.
var knownStates = []struct {
	names         *regexp.Regexp
	sound, absent float64
}{
	{regexp.MustCompile(`\.ciscoEnvMon\w+State$`), 1, 5},
	{regexp.MustCompile(`\.(statusAvailState|available)$`), 1, 1},
}

var (
	soundWord  = regexp.MustCompile(`(?i)^(ok|good|normal|up)$`)
	absentWord = regexp.MustCompile(`(?i)not[ _-]?(present|installed)|^(absent|empty)$`)
)

// stateNumber is one value of a metric that stands behind a status.
type stateNumber struct {
	property string
	value    float64
}

// addStatuses adds an item type's statuses and the numbers behind them, which are all that summaries hold.
// Those of interfaces are left to their own roles, which know a port that is shut or unused.
func (f *Feed) addStatuses(all []metrics.Metric) {
	for _, metric := range all {
		for _, known := range knownStates {
			if metric.Normal == nil && !metrics.IsStatus(metric.Property) && known.names.MatchString(metric.Property) {
				metric.Normal = &known.sound
			}
		}
		if metric.Role == "" && (metrics.IsStatus(metric.Property) || metric.Normal != nil) {
			f.add(role.Status, metric)
		}
	}
}

// needsWords reports whether the feed has a status with no number behind it.
func (f *Feed) needsWords() bool {
	words, numbers := 0, 0
	for _, in := range f.inputs {
		if metrics.IsStatus(in.Property) {
			words++
		} else if in.as == role.Status {
			numbers++
		}
	}
	return words > numbers
}

// onlyLatest reports whether just the last poll is read: for Last, or since there are only words, which no roll-up sums up.
func (f *Feed) onlyLatest() bool {
	return f.latest || !slices.ContainsFunc(f.inputs, func(in input) bool { return !metrics.IsStatus(in.Property) })
}

// readWord sets a sample's figure from a status.
func readWord(sample *model.Sample, at int, in *input, value record.Value) {
	word := model.Word{Metric: strings.TrimPrefix(in.Property, "status."), Level: value.Get("status").Str, Text: value.Get("text").Str}
	switch level := levelOf(word); {
	case word.Level == "":
	case in.as == role.Status:
		if sample.Figures[at] = model.Exactly(level); level != model.Sound {
			sample.Word = &model.Word{Metric: word.Metric, Level: unique.Make(word.Level).Value(), Text: unique.Make(word.Text).Value()}
		}
	case absentWord.MatchString(word.Text):
		sample.Figures[at] = model.Exactly(model.NotPresent)
	case strings.EqualFold(word.Text, "dormant"):
		sample.Figures[at] = model.Exactly(model.Dormant)
	case level == model.Sound && !strings.EqualFold(word.Text, "down"):
		sample.Figures[at] = model.Exactly(model.Up)
	default:
		sample.Figures[at] = model.Exactly(model.Down)
	}
}

func levelOf(word model.Word) float64 {
	switch {
	case word.Level == "ok" || soundWord.MatchString(word.Level) || absentWord.MatchString(word.Text):
		return model.Sound
	case strings.EqualFold(word.Level, "warning"):
		return model.Warning
	}
	return model.Failed
}

// settleStatus gives the first of a sample's statuses the worst of them all. Of a single poll, a word counts
// before a number. Of a roll-up it is only the last poll's, so numbers count if there are any.
func (f *Feed) settleStatus(sample *model.Sample) {
	first := slices.Index(f.Roles, role.Status)
	if first < 0 {
		return
	}
	byWord, byNumber := model.Unknown, model.Unknown
	worse := func(into *model.Figure, other model.Figure) {
		if other.Known() && !(into.Mean >= other.Mean) {
			*into = other
		}
	}
	for i, in := range f.inputs {
		switch figure := sample.Figures[i]; {
		case in.as != role.Status || !figure.Known():
		case metrics.IsStatus(in.Property):
			worse(&byWord, figure)
		case !figure.Steady():
			worse(&byNumber, model.Figure{Mean: model.Warning / 2.0, Min: model.Sound, Max: model.Failed})
		default:
			level, word := f.meaningOf(in, figure.Max)
			// Only what is not fitted is sound at another number than the normal one.
			sample.Absent = sample.Absent || level == model.Sound && figure.Max != *in.Normal && !soundWord.MatchString(word.Level)
			if worse(&byNumber, model.Exactly(level)); level != model.Sound && sample.Word == nil {
				sample.Word = &word
			}
		}
	}
	if sample.Figures[first] = byNumber; byWord.Known() && (sample.Polls == 1 || !byNumber.Known()) {
		sample.Figures[first] = byWord
	}
}

// meaningOf takes a number for a failure unless it is known to be sound. Its Word has no Level until one has been seen with it.
func (f *Feed) meaningOf(in input, number float64) (float64, model.Word) {
	for _, known := range knownStates {
		if number == *in.Normal || number == known.absent && known.names.MatchString(in.Property) {
			return model.Sound, model.Word{}
		}
	}
	if word, seen := f.words.Load(stateNumber{in.Property, number}); seen {
		return levelOf(word.(model.Word)), word.(model.Word)
	}
	_, short, _ := strings.Cut(in.Property, ".")
	return model.Failed, model.Word{Metric: short, Text: strconv.FormatFloat(number, 'f', -1, 64)}
}

// learnWords reads what an item said at the last of some polls whose number is unusual and came without a word.
func (l *Lens) learnWords(ctx context.Context, t turn, raw []model.Sample) {
	f := l.feed
	for i, in := range f.inputs {
		if in.as != role.Status || metrics.IsStatus(in.Property) {
			continue
		}
		_, short, _ := strings.Cut(in.Property, ".")
		status := slices.Index(f.properties(), "status."+short)
		for _, sample := range slices.Backward(raw) {
			number := sample.Figures[i]
			if status < 0 || !number.Steady() || sample.Figures[status].Known() {
				continue
			}
			if level, word := f.meaningOf(in, number.Max); level == model.Sound || word.Level != "" {
				continue
			}
			around := when.Window{From: sample.At, To: sample.At.Add(max(sample.Width, stepOf(l.series.Cadence)))}
			if word := l.wordAt(ctx, t, short, around); word.Level != "" {
				f.words.Store(stateNumber{in.Property, number.Max}, word)
			}
			break
		}
	}
}

// wordAt is the last that the item said of a status in a span, or zero.
func (l *Lens) wordAt(ctx context.Context, t turn, status string, span when.Window) model.Word {
	q, request := l.querier, metrics.Request{Module: l.feed.module, Properties: []string{"status." + status}, Window: span, LastMetric: new(true)}
	word, _ := keptWhole(q, "word "+l.series.ID+" "+status, span, func(word model.Word) bool { return word.Level == "" }, func() (model.Word, error) {
		reply, err := q.queue.send(ctx, t, func() (record.Record, error) {
			return metrics.DeviceReply(ctx, q.byID[l.series.Device.ID].owned, l.series.ID, request)
		})
		said := record.At(reply.Get("data.0.stats"), "status."+status)
		return model.Word{Metric: status, Level: said.Get("status").Str, Text: said.Get("text").Str}, err
	})
	return word
}
