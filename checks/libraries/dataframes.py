"""pandas and NumPy: calls that read files, and that copy all that they are given."""

from review_agent.rule.tables import Library, Sink

DATAFRAMES = Library(
    modules="pandas numpy",
    returns={"pandas.{concat,read_csv,DataFrame.append}": "pandas.DataFrame"},
    sinks=(
        # They take an open file too, such as an upload.
        Sink("path", "pandas.read_{csv,excel,parquet}", when=lambda call: call.first.type in ("str", "pathlib.Path")),
        Sink("concatenate", "pandas.{concat,DataFrame.append} numpy.{append,concatenate,vstack,hstack}", "*"),
        Sink("fetch", "pandas.read_{csv,excel,json,parquet} numpy.{load,loadtxt}", "*", detail="file read"),
    ),
)
