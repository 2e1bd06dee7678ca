"""A layered network as float64 matrices, from the documented order of a genome's weights."""

import numpy as np

FUNCTIONS = {
    "identity": lambda z: z,
    "tanh": np.tanh,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "relu": lambda z: np.maximum(z, 0),
    "clamped": lambda z: np.clip(z, -1, 1),
}


class DenseNetwork:
    def __init__(self, settings, inputs, outputs, genome):
        self.biases = settings.biases
        self.layers = []
        rest = np.asarray(genome, float)
        for depth, size in enumerate([*settings.hidden, outputs]):
            last = depth == len(settings.hidden)
            recurrent = settings.recurrent in ("both", "outputs" if last else "hidden")
            count = size * (settings.biases + inputs + size * recurrent)
            function = FUNCTIONS[settings.output_activation if last else settings.activation]
            self.layers.append(
                (rest[:count].reshape(size, -1), function, np.zeros(size * recurrent))
            )
            rest, inputs = rest[count:], size
        assert len(rest) == 0

    def __call__(self, values):
        for matrix, function, memory in self.layers:
            values = function(matrix @ np.concatenate([[1.0] * self.biases, values, memory]))
            memory[:] = values[: len(memory)]
        return values
