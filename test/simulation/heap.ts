const isBefore = (a, b) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** Events by time. Those of the same time leave in the order that they came. */
export class Heap {
  events = [];

  push(event) {
    const { events } = this;
    let index = events.length;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (!isBefore(event, events[parent])) break;
      events[index] = events[parent];
      index = parent;
    }
    events[index] = event;
  }

  peek() {
    return this.events[0];
  }

  pop() {
    const { events } = this;
    const first = events[0];
    const last = events.pop();
    if (events.length === 0) return first;
    let index = 0;
    for (let child = 1; child < events.length; child = 2 * index + 1) {
      if (child + 1 < events.length && isBefore(events[child + 1], events[child])) child++;
      if (!isBefore(events[child], last)) break;
      events[index] = events[child];
      index = child;
    }
    events[index] = last;
    return first;
  }
}
