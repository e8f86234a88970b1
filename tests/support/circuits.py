"""Random circuits, and an evaluator that follows the file format's definition word for word."""

from uhatsmt.threshold import Circuit, Gate


def naive_outputs(circuit, bits):
    wires = list(bits)
    for gate in circuit.gates:
        wires.append(int(sum(w * wires[k] for k, w in zip(gate.inputs, gate.weights, strict=True)) >= gate.threshold))
    return tuple(wires[k] for k in circuit.outputs)


def random_circuit(random, inputs, gates, scale=3, outputs=2):
    made = []
    for wire in range(inputs, inputs + gates):
        read = tuple(random.randrange(wire) for _ in range(random.randrange(7)))
        weights = tuple(random.randint(-scale, scale) for _ in read)
        made.append(Gate(read, weights, sum(w for w in weights if random.random() < 0.5) + random.randint(0, 1)))
    return Circuit(inputs, tuple(made), (inputs + gates - 1, *random.choices(range(inputs + gates), k=outputs - 1)))
