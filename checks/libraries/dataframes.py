"""pandas and NumPy: calls that copy all that they are given."""

from review_agent.rule.tables import Library, Sink

DATAFRAMES = Library(
    modules="pandas numpy",
    returns={"pandas.{concat,read_csv,DataFrame.append}": "pandas.DataFrame"},
    sinks=(
        Sink("concatenate", "pandas.{concat,DataFrame.append} numpy.{append,concatenate,vstack,hstack}", "*"),
        Sink("fetch", "pandas.read_{csv,excel,json,parquet} numpy.{load,loadtxt}", "*", detail="file read"),
    ),
)
