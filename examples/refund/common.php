<?php
// What the proposer and the executor share: HTTP, the calls to Paraf, and the refund as a document.

declare(strict_types=1);

const WAIT_SECONDS = 30;
const OUTAGE_SECONDS = 600;

/** A call did not give what was asked for. */
class Failure extends Exception {}

/** The other side may have acted. */
class NoReply extends Failure {}

/** There was no connection, so the other side cannot have acted. */
class NotSent extends NoReply {}

/**
 * Gets, or posts a body, exactly once. A reply that is no JSON object counts as an empty one.
 *
 * @return array{int, array} The status and the reply.
 */
function http(string $url, ?array $body = null, array $headers = []): array
{
    $options = [
        'method' => $body === null ? 'GET' : 'POST',
        'header' => ['Content-Type: application/json', ...$headers],
        'content' => $body === null ? '' : json_encode((object) $body, JSON_THROW_ON_ERROR),
        'timeout' => 2 * WAIT_SECONDS,
        'follow_location' => 0,
        'ignore_errors' => true,
    ];
    $connected = false;
    $notice = function (int $event) use (&$connected): void {
        $connected = $connected || $event === STREAM_NOTIFY_CONNECT;
    };
    $stream = @fopen($url, 'r', context: stream_context_create(['http' => $options], ['notification' => $notice]));
    if ($stream === false) {
        $host = parse_url($url, PHP_URL_HOST);
        throw $connected ? new NoReply("no reply from $host") : new NotSent("no connection to $host");
    }
    $statusLine = stream_get_meta_data($stream)['wrapper_data'][0] ?? '';
    $reply = json_decode((string) @stream_get_contents($stream), true);
    fclose($stream);
    return [(int) (explode(' ', $statusLine)[1] ?? 0), is_array($reply) ? $reply : []];
}

/** Rides out a server that is away. All tries have one key, so a lost reply repeats nothing. */
function paraf(string $path, ?array $body = null): array
{
    $url = setting('PARAF_URL') . "/api/v1$path";
    $headers = ['Authorization: Bearer ' . setting('PARAF_TOKEN'), 'Idempotency-Key: ' . bin2hex(random_bytes(16))];
    $deadline = time() + OUTAGE_SECONDS;
    while (true) {
        try {
            [$status, $reply] = http($url, $body, $headers);
            if ($status < 300 && $reply) {
                return $reply;
            }
            if ($status >= 300 && $status < 500) {
                throw new Failure(($reply['code'] ?? $status) . ': ' . ($reply['detail'] ?? 'check PARAF_URL'));
            }
            throw new NoReply("no usable reply from Paraf (status $status)");
        } catch (NoReply $error) {
            if (time() > $deadline) {
                throw $error;
            }
            say("Trying again: {$error->getMessage()}");
            sleep(1);
        }
    }
}

function readOrder(string $orderId): array
{
    [$status, $order] = http(setting('ORDERS_URL') . '/' . rawurlencode($orderId));
    return $status === 200 && $order ? $order : throw new Failure("cannot read the order $orderId (status $status)");
}

/** Both sides build it from the order, so it differs as soon as the order does. Money travels as text. */
function refundDocument(array $order, int $cents): array
{
    return [
        'order' => $order['id'],
        'orderVersion' => $order['version'],
        'entity' => $order['entity'],
        'currency' => $order['currency'],
        'amount' => decimal($cents),
        'refunded' => decimal(cents($order['refunded']) + $cents),
    ];
}

/** PHP has no decimal type, and as floats (int) (19.99 * 100) is 1998. */
function cents(string $amount): int
{
    return preg_match('/^([0-9]{1,9})(?:\.([0-9]{1,2})0*)?$/D', $amount, $parts)
        ? (int) ($parts[1] . str_pad($parts[2] ?? '', 2, '0'))
        : throw new Failure('write the amount in whole cents, as in 19.90');
}

function decimal(int $cents): string
{
    return sprintf('%d.%02d', intdiv($cents, 100), $cents % 100);
}

function setting(string $name): string
{
    return getenv($name) ?: fail("set $name");
}

function say(string $line): void
{
    fwrite(STDERR, "$line\n");
}

function fail(string $message): never
{
    say("error: $message");
    exit(1);
}
