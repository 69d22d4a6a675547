"""A process that answers requests for rollouts, over its standard input and output, until its input closes."""

import os
import pickle
import tempfile

from ..processes.starting import take_pipes


def main() -> None:
    requests, answers = take_pipes()
    os.chdir(tempfile.gettempdir())
    simulator = None
    try:
        arrays = pickle.load(requests)
        while True:
            request = pickle.load(requests)
            try:
                if simulator is None:
                    from .rollouts import Simulator

                    simulator = Simulator(arrays)
                answer = simulator.answer(request), ""
            except Exception as error:  # it is reported by the process that asked
                answer = None, f"{type(error).__name__}: {error}"
            pickle.dump(answer, answers)
            answers.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)


if __name__ == "__main__":
    main()
