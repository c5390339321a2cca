package sqlbox

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// collect keeps the rows that are wanted, and counts all.
func (w *worker) collect(rows *sql.Rows, columns []sqlite.ColumnInfo) (*Result, error) {
	result := &Result{Measures: make([]bool, len(columns))}
	values, targets, keys := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		name := column.Name
		for n := 2; slices.Contains(result.Columns, name); n++ {
			name = fmt.Sprintf("%s_%d", column.Name, n)
		}
		result.Columns, targets[i], keys[i] = append(result.Columns, name), &values[i], record.JSON(name)+":"
	}
	var size int64
	for ; rows.Next(); result.Total++ {
		if result.Total == w.Limits.Rows {
			return nil, fault.Invalid("The statement selects more than %d rows. Count or group them, or add a WHERE or a LIMIT.", w.Limits.Rows)
		}
		if result.Total < w.Offset || result.Total-w.Offset >= w.Limit {
			continue
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		members := make([]string, len(columns))
		for i, value := range values {
			switch typed := value.(type) {
			case []byte:
				value = hex.EncodeToString(typed)
			case float64:
				result.Measures[i] = result.Measures[i] || typed != math.Trunc(typed)
			case int64:
				if columns[i].DeclType == declarations[Boolean] && typed>>1 == 0 {
					value = typed == 1
				}
			}
			members[i] = keys[i] + record.JSON(value)
			if size += int64(len(members[i])); size > w.Limits.ResultBytes {
				return nil, fault.Invalid("The rows come to more than %d MiB. Select fewer rows, or narrower columns.", w.Limits.ResultBytes>>20)
			}
		}
		result.Rows = append(result.Rows, "{"+strings.Join(members, ",")+"}")
	}
	result.Hints, result.Zoned = w.hints, w.zoned
	return result, rows.Err()
}
