package sqlbox

import (
	"database/sql/driver"
	"fmt"
	"net/netip"
	"regexp"
	"time"

	"modernc.org/sqlite"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Functions are those that are added to SQLite's own.
const Functions = "in_prefix(ip,cidr) ip_order(ip) mac(x) local(time) percentile(x,95) median(x) regexp_extract(x,re), x REGEXP re"

func (w *worker) addFunctions(to *sqlite.Driver) {
	// texts gives NULL if an argument is, or if the function gives an empty text.
	texts := func(name string, count int32, function func(a, b string) (driver.Value, error)) {
		to.MustRegisterDeterministicScalarFunction(name, count, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			var given [2]string
			for i, arg := range args {
				if arg == nil {
					return nil, nil
				} else if text, isText := arg.(string); isText {
					given[i] = text
				} else {
					given[i] = fmt.Sprint(arg)
				}
			}
			value, err := function(given[0], given[1])
			if value == "" {
				return nil, err
			}
			return value, err
		})
	}
	read := remembering(100_000, address.Read)
	texts("in_prefix", 2, func(inner, outer string) (driver.Value, error) {
		in, out := read(inner), read(outer)
		switch {
		case !out.Range.IsValid() && (out.Addr.IsValid() || w.quotes(outer)):
			return nil, w.refuse(fault.Invalid("in_prefix takes an address, and then a prefix with its length, such as '10.1.0.0/16' or subnets.subnet, and not '%s'.", words.Clip(outer, 60)))
		case !in.Addr.IsValid() && w.quotes(inner):
			return nil, w.refuse(fault.Invalid("'%s' is not an address.", words.Clip(inner, 60)))
		case !in.Addr.IsValid() || !out.Range.IsValid():
			return nil, nil
		case in.IsNetwork():
			return address.Encloses(out.Range, in.Range), nil
		}
		return address.Encloses(out.Range, netip.PrefixFrom(in.Addr, in.Addr.BitLen())), nil
	})
	texts("ip_order", 1, func(text, _ string) (driver.Value, error) { return addressKey(text), nil })
	texts("mac", 1, func(text, _ string) (driver.Value, error) { return address.MAC(text), nil })
	texts("local", 1, func(text, _ string) (driver.Value, error) {
		if at, is := w.readTime(text); is {
			return at.In(w.useZone()).Format(time.DateTime), nil
		}
		return nil, nil
	})

	type compiled struct {
		*regexp.Regexp
		err error
	}
	compile := remembering(16, func(pattern string) compiled {
		if len(pattern) > 1000 {
			return compiled{nil, w.refuse(fault.Invalid("A regular expression may have 1000 bytes."))}
		}
		re, err := regexp.Compile("(?i)" + pattern)
		if err != nil {
			err = w.refuse(fault.Invalid("'%s' is not a regular expression in RE2's syntax: %v.", words.Clip(pattern, 60), err))
		}
		return compiled{re, err}
	})
	texts("regexp", 2, func(pattern, text string) (driver.Value, error) {
		re := compile(pattern)
		return re.err == nil && re.MatchString(text), re.err
	})
	texts("regexp_extract", 2, func(text, pattern string) (driver.Value, error) {
		re := compile(pattern)
		if re.err != nil {
			return nil, re.err
		}
		if found := re.FindStringSubmatch(text); found != nil {
			return found[min(1, len(found)-1)], nil
		}
		return nil, nil
	})
	for name, count := range map[string]int32{"percentile": 2, "median": 1} {
		to.MustRegisterFunction(name, &sqlite.FunctionImpl{NArgs: count, Deterministic: true, MakeAggregate: func(sqlite.FunctionContext) (sqlite.AggregateFunction, error) {
			return &ranked{worker: w, percent: 50}, nil
		}})
	}
}

// remembering works each text out once, and forgets all when it holds the most. It never keeps a long one.
func remembering[V any](most int, work func(string) V) func(string) V {
	known := map[string]V{}
	return func(text string) V {
		value, seen := known[text]
		if !seen {
			if value = work(text); len(known) == most {
				clear(known)
			}
			if len(text) <= 1000 {
				known[text] = value
			}
		}
		return value
	}
}

// ranked is a percentile as billing takes it: one of the values, and never between two.
type ranked struct {
	*worker
	// values count twice against the limit of memory, since they are sorted in a copy.
	values  []float64
	percent float64
}

func numberOf(value driver.Value) (float64, bool) {
	if n, whole := value.(int64); whole {
		return float64(n), true
	}
	n, is := value.(float64)
	return n, is
}

func (r *ranked) Step(_ *sqlite.FunctionContext, args []driver.Value) error {
	if len(args) == 2 {
		if r.percent, _ = numberOf(args[1]); r.percent < 1 || r.percent > 100 {
			return r.refuse(fault.Invalid("percentile takes a value, and then a percent from 1 to 100, such as 95."))
		}
	}
	n, is := numberOf(args[0])
	if is {
		r.values = append(r.values, n)
		return r.hold(16)
	} else if args[0] != nil {
		return r.refuse(fault.Invalid("percentile and median take numbers."))
	}
	return nil
}

// WindowInverse is told of the oldest row.
func (r *ranked) WindowInverse(_ *sqlite.FunctionContext, args []driver.Value) error {
	if args[0] != nil {
		r.values, r.held = r.values[1:], r.held-16
	}
	return nil
}

func (r *ranked) WindowValue(*sqlite.FunctionContext) (driver.Value, error) {
	if len(r.values) == 0 {
		return nil, nil
	}
	return percentile.Of(r.values, r.percent), nil
}

func (r *ranked) Final(*sqlite.FunctionContext) { r.held -= 16 * int64(len(r.values)) }
