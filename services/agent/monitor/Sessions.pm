# The sessions of one job: that of its own command, if it takes input, and one for each `allot exec`.
package Sessions;
use strict;
use warnings;
use Launch;
use Session;

my $main = 'main';

sub new {
  my ($class, $request, $tell) = @_;
  return bless { request => $request, tell => $tell, all => {} }, $class;
}

sub all { values %{ $_[0]{all} } }

sub add {
  my ($self, $name, $request, $started, @streams) = @_;
  my %fields = (name => $name, streams => \@streams, is_terminal => $request->{rows});
  $fields{$_} = $self->{request}{$_} for qw(buffer_bytes timeout_ms);
  return $self->{all}{$name} = Session->new(%fields, pid => $started->{pid}, input => delete $started->{input});
}

# A terminal echoes what is typed, so its output is the session's alone. Pipes are stored as any job's are.
sub add_main {
  my ($self, $started) = @_;
  $self->add($main, $self->{request}, $started, $self->{request}{rows} ? delete $started->{stdout} : ());
}

sub is_full {
  my ($self) = @_;
  my @open = grep { $_->{name} ne $main && (!defined $_->{exit} || $_->{unread}) } $self->all;
  return @open >= $self->{request}{most_sessions};
}

# As a child of this monitor, the command is counted, signalled and reaped with the job's other processes.
sub start {
  my ($self, $asked) = @_;
  my %request = (%{ $self->{request} }, output => undef, map { $_ => $asked->{$_} } qw(command stdin rows columns term));
  my $started = eval { Launch::start(\%request) };
  my $failure = $@;
  chdir '/';
  my $session = $self->add($asked->{session}, \%request, $started // {}, @{ $started // {} }{qw(stdout stderr)});
  $session->{status} = $started->{status} if $started;
  fail($session, ref $failure ? @$failure{qw(step errno)} : ('fork', 0)) if !$started;
  $session->end(126 << 8) if !$started;
}

sub fail {
  my ($session, $step, $errno) = @_;
  local $! = $errno;
  my $where = $step eq 'exec' ? '' : " (at the step \"$step\")";
  $session->add_output(1, "allot: the command cannot start$where: $!." . ($session->{is_terminal} ? "\r\n" : "\n"));
}

sub tell { $_[0]{tell}->(qq({"session":{"name":"$_[1]",$_[2]}}\n)) }

sub answer {
  my ($self, $request) = @_;
  my $name = $request->{session};
  my $refusal = $self->{is_ending} ? 'ending' : $self->is_full ? 'full' : undef;
  $self->start($request) if $request->{command} && !$self->{all}{$name} && !$refusal;
  my $session = $self->{all}{$name};
  $session->take($request) if $session;
  my $fields = $session ? $session->describe(defined $request->{read}) : '"absent":"' . ($refusal // 'unknown') . '"';
  $self->tell($name, qq("ticket":$request->{ticket},$fields));
}

sub reaped {
  my ($self, $pid, $status, $is_first_process) = @_;
  for my $session (grep { !defined $_->{exit} && $_->{pid} == $pid } $self->all) {
    my $said = '';
    sysread delete $session->{status}, $said, 1024 if $session->{status};
    fail($session, $1, $2) if $said =~ /^(\w+) (\d+)$/m;
    $session->end($status);
    $self->{must_kill} = 1 if $session->{name} eq $main && defined $session->{hung_up_ms};
  }
  return if !$is_first_process;
  $self->{is_ending} = 1;
  # A shell ignores the SIGTERM that leftovers get.
  $_->signal('HUP') for $self->all;
}

# True if the whole job must be killed: its own command has been hung up, and has ended or had its time.
sub attend {
  my ($self, $is_ready) = @_;
  for my $session ($self->all) {
    $session->read_output($is_ready);
    $session->write_input;
    $session->hang_up if $session->is_silent;
    $session->{name} eq $main ? ($self->{must_kill} = 1) : $session->signal('KILL') if $session->is_overdue;
    delete $self->{all}{ $session->{name} } if defined $session->{exit} && $session->is_silent;
  }
  return $self->{must_kill};
}

sub tell_news {
  my ($self) = @_;
  for my $session (grep { $_->{is_watched} && $_->{has_news} } $self->all) {
    @$session{qw(is_watched has_news)} = (0, 0);
    $self->tell($session->{name}, '"news":true');
  }
}

# The monitor goes on to another job, so the agent keeps what is still to be read.
sub hand_over {
  my ($self) = @_;
  $self->tell($_->{name}, '"last":true,' . $_->describe(1)) for $self->all;
}

1;
