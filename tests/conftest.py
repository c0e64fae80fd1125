import os

# Tests run side by side, and threads within each would only fight for the same cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
