"""The Kafka driver: `newspop worker`.

An event's way is `reader` (fetch records), `agents` (the batch loop) and `batches` (decode them), and then the
runtime. `worker` puts these together, and `relay` sends the output. `client` is for the commands that use Kafka
without joining the workers.
"""
