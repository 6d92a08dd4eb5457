"""Poll the registers of a Modbus TCP device, such as a winch's or a load-cell system's."""

import json
import logging
import math

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

from moorsense.monitor.config import Register, Source

_TIMEOUT = 2.0
"""[s] that a device has for its answer."""
_MOST_AT_ONCE = 125
"""The most registers in one request, by the Modbus specification."""
logging.getLogger("pymodbus").addHandler(logging.NullHandler())  # the monitor reports a lost source itself


def _requests(registers: tuple[Register, ...]) -> list[list[Register]]:
    """Group the registers that follow one another. A device may refuse an address that lies between two."""
    groups: list[list[Register]] = []
    for one in sorted(registers, key=lambda register: (register.table, register.address)):
        last = groups[-1][-1] if groups else None
        follows = last and last.table == one.table and last.address + last.count == one.address
        if follows and one.address + one.count - groups[-1][0].address <= _MOST_AT_ONCE:
            groups[-1].append(one)
        else:
            groups.append([one])
    return groups


class ModbusDevice:
    """A connection to the device of a source, as a context. It only reads. Any failure is a `ConnectionError`."""

    def __init__(self, source: Source) -> None:
        assert source.modbus
        self._client = ModbusTcpClient(source.modbus.host, port=source.modbus.port, timeout=_TIMEOUT, retries=0)
        self._device, self._requests = source.device, _requests(source.registers)

    def __enter__(self) -> "ModbusDevice":
        if not self._client.connect():
            raise ConnectionError("the device cannot be reached")
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _words(self, group: list[Register]) -> list[int]:
        first, client = group[0], self._client
        read = client.read_input_registers if first.table == "input" else client.read_holding_registers
        count = group[-1].address + group[-1].count - first.address
        try:
            answer = read(first.address, count=count, device_id=self._device)
        except ModbusException:
            raise ConnectionError("the device does not answer") from None
        if answer.isError() or len(answer.registers) != count:
            raise ConnectionError(f"the device refuses {first.table} register {first.address}. Addresses count from 0")
        return list(answer.registers)

    def message(self) -> str:
        """Read all registers, and return them as a telegram in JSON."""
        values = {}
        for group in self._requests:
            words = self._words(group)
            for one in group:
                own, kind = (
                    words[one.address - group[0].address :][: one.count],
                    self._client.DATATYPE[one.type.upper()],
                )
                value = self._client.convert_from_registers(own, kind, "big" if one.high_word == "first" else "little")
                assert isinstance(value, int | float)
                values[one.channel] = one.scale * value if math.isfinite(value) else None
        return json.dumps(values)
