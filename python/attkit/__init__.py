"""AMD GPU thread traces in Python.

    trace = attkit.open("capture")    # or attkit.demo()
    print(trace.explain())            # what limits each kernel, and what to change
    trace.table("instructions")       # a pyarrow table
    trace.report()                    # the HTML report, which Jupyter shows inline

Every figure comes from the program attdecode, which is installed with this package.
"""

from ._problems import (
    DataLossWarning,
    Diagnostic,
    DiagnosticWarning,
    Error,
    GateError,
    TraceNote,
    TraceWarning,
    UsageError,
)
from ._program import executable
from ._results import Report, Result
from ._trace import Trace, demo, open

__all__ = [
    "DataLossWarning",
    "Diagnostic",
    "DiagnosticWarning",
    "Error",
    "GateError",
    "Report",
    "Result",
    "Trace",
    "TraceNote",
    "TraceWarning",
    "UsageError",
    "demo",
    "executable",
    "open",
]
